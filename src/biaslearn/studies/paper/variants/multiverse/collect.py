"""Every specification's scores, with those of the controls in a file of their own."""

from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from biaslearn.files import replacing
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.kinds import Config
from biaslearn.pipeline.store import Store
from biaslearn.report.tables import write_csv
from biaslearn.studies.paper.collect import gather, with_whole_counts
from biaslearn.studies.paper.variants.multiverse.plan import controls_of, designs_of


def collect(config: Config, batches: list[Batch], store: Store, out: Path) -> None:
    scores, controls, diagnostics = {}, {}, {}
    with ExitStack() as stack:
        scratch, runs_file = stack.enter_context(replacing(out / "runs.parquet")), None
        for number, design in designs_of(config).items():
            main = gather(design, batches, store)
            scores[number], diagnostics[number] = main.scores, main.diagnostics
            controls[number] = gather(controls_of(design), batches, store).scores
            # The runs are many, so only one specification's are in memory at a time.
            runs = pa.Table.from_pandas(_stacked({number: main.runs}), preserve_index=False)
            if runs_file is None:
                runs_file = ParquetWriter(scratch, runs.schema, compression="zstd")
                stack.enter_context(runs_file)
            runs_file.write_table(runs)
    for name, frames in (("scores", scores), ("control_scores", controls)):
        with replacing(out / f"{name}.parquet") as scratch:
            with_whole_counts(_stacked(frames)).to_parquet(scratch, compression="zstd", index=False)
    write_csv(out / "diagnostics.csv", with_whole_counts(_stacked(diagnostics)))


def _stacked(frames: dict[int, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(frames, names=["specification"]).reset_index(0)
