"""`chopboard delete`"""

import click

from pipeline.commands.console import Console


@click.command()
@click.argument("entries", nargs=-1, required=True)
@click.option("--with-verdicts", is_flag=True, help="Delete an entry even if curators have recorded verdicts on it.")
def delete(entries: tuple[str, ...], with_verdicts: bool) -> None:
    """Delete ENTRIES, such as 1abc or a user's upload, with their chains and results.

    The next `ingest` or `sync` stores an entry again if its sources still contain it.
    """
    from pipeline.ingestion.deletion import delete_entries
    from pipeline.maintenance.schema import open_database
    from pipeline.store.chains.deletion import count_entry_contents
    from pipeline.store.postgres.database import Lock, acquire_transaction_lock
    from pipeline.structure.identifiers import parse_wwpdb_id

    with Console() as console, open_database(create=False) as engine:
        for name in dict.fromkeys(entries):
            entry_id = parse_wwpdb_id(name) or name
            with engine.begin() as connection:
                acquire_transaction_lock(connection, Lock.INGESTION)
                chain_count, verdict_count = count_entry_contents(connection, entry_id)
                if not chain_count:
                    console.log_failure(name, "no such entry is stored; give the `entry_id` of the view `chains`")
                elif verdict_count and not with_verdicts:
                    console.log_failure(
                        name, f"it has {verdict_count} verdict(s); add --with-verdicts to delete them too"
                    )
                else:
                    delete_entries(connection, [entry_id])
                    console.log_info(f"{entry_id}: deleted {chain_count} chain(s) and {verdict_count} verdict(s)")
