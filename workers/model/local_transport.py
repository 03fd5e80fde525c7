"""The broker of a single machine: kombu's SQLite transport, polled often.

That transport rejects a `polling_interval` option and would add up to a second to every job.
The filesystem transport takes the option, but its reader can pick up a half-written message.
"""

from kombu.transport import sqlalchemy


class Transport(sqlalchemy.Transport):
    polling_interval = 0.05
    can_parse_url = True
