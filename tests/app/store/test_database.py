from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from app.settings import ServerSettings
from app.store.database import Database
from app.store.tables import Table


def test_the_migrations_give_the_tables_that_the_code_expects(tmp_path):
    database = Database(ServerSettings(_env_file=None, data_dir=tmp_path))
    with database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Table.metadata) == []
