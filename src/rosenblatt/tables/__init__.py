"""From batches of a table to a trained model.

`survey` decides the column roles from the first rows. A parser turns each batch into `Parsed` rows while its
`Statistics` grow. An `Encoder`, built from the finished statistics, turns `Parsed` into the learner's rows.
`TableModel` ties these together. Import from the modules: svmlight input never loads pyarrow.
"""
