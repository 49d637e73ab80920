from pathlib import Path

import click

from rosenblatt.cli.models import load_model, model_argument
from rosenblatt.cli.outputs import check_output, output_option, write_output
from rosenblatt.cli.printing import note


@click.command(short_help="Export a model to ONNX.")
@model_argument
@output_option("OUT.onnx", "Where to write the ONNX model.")
def export(model_path: Path, output: Path) -> None:
    """Export a model, with its preprocessing, to ONNX. This needs the onnx package.

    \b
    Example:
      rosenblatt export penguins.model -o penguins.onnx
    """
    check_output(output, [model_path])
    from rosenblatt.export import to_onnx

    write_output(output, [to_onnx(load_model(model_path)).SerializeToString()])
    note(f"Saved {output}.")
