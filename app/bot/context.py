"""What every part of the bot works with."""

from dataclasses import dataclass

from app.github.api import Api
from app.github.forge import Forge
from app.settings import ServerSettings
from app.store.artifacts import Artifacts
from app.store.database import Database


@dataclass(frozen=True)
class Bot:
    settings: ServerSettings
    database: Database
    forge: Forge
    artifacts: Artifacts

    @classmethod
    def open(cls, settings: ServerSettings, listening_url: str) -> "Bot":
        database = Database(settings)
        artifacts = Artifacts(settings.data_dir, settings.public_url or listening_url)
        artifacts.folder.mkdir(exist_ok=True)
        return cls(settings, database, Forge(Api(settings)), artifacts)
