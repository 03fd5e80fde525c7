"""Tables, migrations and artifact files."""
