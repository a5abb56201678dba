"""A name with no key for each output of the stages that a user can ask for."""

from collections import Counter

from calolab.names import slug
from calolab.pipeline.plan import Job
from calolab.planning.planner import Planner


def _named_tables(planner: Planner) -> dict[str, Job]:
    """A simulated shard goes by its label, and a user's file by its sample and its own name."""
    found, seen = {}, Counter[str]()
    for sample, tables in planner.tables.items():
        for table in tables:
            stems = [
                file.name.rpartition(".")[0]
                for file in planner.converted.get(table, table).user_files
            ]
            name = slug("_".join([sample, *stems])) if stems else table.label
            seen[name] += 1
            found[name if seen[name] == 1 else f"{name}.{seen[name]}"] = table
    return found


def plain_names(planner: Planner) -> dict[str, Job]:
    """Each is STAGE/FILE."""
    study, found = planner.study, {}
    for name, table in _named_tables(planner).items():
        found[f"events/{name}.arrow"] = table
        found |= {
            f"events/{name}.root": shard for shard in table.after if table not in planner.converted
        }
        if study.sparse_images:
            (found[f"images/{name}.arrow"],) = planner.images([table])
        if study.features:
            (found[f"features/{name}.arrow"],) = planner.features([table])
    if study.sparse_images:
        found["images/contact_sheet.png"] = planner.contact_sheet()
    found |= {f"models/{slug(each.label)}.safetensors": each.model for each in planner.trained}
    found |= {f"metrics/{slug(job.label)}.parquet": job for _, _, job, _ in planner.predictions}
    return found | {"metrics/metrics.csv": planner.metrics}
