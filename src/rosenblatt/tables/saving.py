"""Table models in files, without scikit-learn."""

from rosenblatt.files.atomic import StrPath
from rosenblatt.files.batches import InputError
from rosenblatt.files.model_file import blaming, read_model, write_model
from rosenblatt.tables.model import TableModel

KIND = "TableClassifier"


def save_table_model(model: TableModel, path: StrPath) -> None:
    """Write the model to exactly `path`, atomically."""
    write_model(path, KIND, *model.to_state())


def load_table_model(path: StrPath) -> TableModel:
    """The model that `save_table_model` wrote, or the one inside a saved `TableClassifier`."""
    kind, facts, arrays = read_model(path)
    if kind != KIND:
        raise InputError(f"{path} holds a {kind[:40]}, not a model of a table. Open it in Python with rosenblatt.load")
    with blaming(path):
        return TableModel.from_state(facts, arrays)
