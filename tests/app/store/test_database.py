import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select

from app.settings import ServerSettings
from app.store.database import Database
from app.store.leadership import try_to_lead
from app.store.tables import SeenHead, Table, Watch
from app.store.tokens import issue_token, runner_name


@pytest.fixture
def connect(tmp_path, database_url):
    opened = []

    def connect():
        opened.append(Database(ServerSettings(_env_file=None, data_dir=tmp_path, database_url=database_url)))
        return opened[-1]

    yield connect
    for database in opened:
        database.engine.dispose()


def test_the_migrations_give_the_tables_that_the_code_expects(connect):
    with connect().engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Table.metadata) == []


def test_two_servers_writers_lose_no_update(connect):
    databases = [connect(), connect()]
    with databases[0].write() as session:
        session.add(Watch(repo="a/b", started_at=0, read_until=0))

    def count(database):
        with database.write() as session:
            session.get_one(Watch, "a/b").read_until += 1

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count, databases * 20))
    with databases[1].read() as session:
        assert session.get_one(Watch, "a/b").read_until == 40


def test_a_reader_sees_one_moment_and_a_failed_write_leaves_nothing(connect):
    database = connect()
    with database.read() as reader:
        assert reader.scalars(select(SeenHead.sha)).all() == []
        with database.write() as session:
            session.add(SeenHead(repo="a/b", number=1, sha="a\0b", pushed_at=0))
        assert reader.scalars(select(SeenHead.sha)).all() == []
    with pytest.raises(ZeroDivisionError), database.write() as session:
        token = issue_token(session, "box")
        session.flush()
        raise ZeroDivisionError
    with database.read() as session:
        assert runner_name(session, token) is None
        assert session.scalars(select(SeenHead.sha)).all() == ["a\ufffdb"]


def test_one_server_leads_at_a_time(connect):
    first, second = connect(), connect()
    with try_to_lead(first) as hold, try_to_lead(second) as other:
        assert (bool(hold), other) == (True, None)
        stopped = threading.Event()
        stopped.set()
        hold(stopped)
