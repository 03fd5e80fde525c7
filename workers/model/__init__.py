"""Pure types shared by the server and the runners."""
