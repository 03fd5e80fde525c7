from workers.model.protocol import MAX_HEARTBEAT_LOG_CHARACTERS
from workers.runner.heartbeat import LogTail


def test_text_is_offered_until_it_is_sent_and_characters_stay_whole(tmp_path):
    file = tmp_path / "job.log"
    tail = LogTail(file)
    assert tail.unsent() == ""
    content = "one 5 µs".encode()
    file.write_bytes(content[:-2])
    assert tail.unsent() == tail.unsent() == "one 5 "
    tail.mark_sent()
    file.write_bytes(content)
    assert tail.unsent() == "µs"


def test_of_a_flood_the_end_is_sent(tmp_path):
    file = tmp_path / "job.log"
    file.write_text("x" * 1_000_000 + "the end")
    text = LogTail(file).unsent()
    assert (len(text), text[-7:]) == (MAX_HEARTBEAT_LOG_CHARACTERS, "the end")
