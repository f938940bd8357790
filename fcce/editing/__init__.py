"""What an editor asks of a specification and its properties. Only `server` knows the protocol."""
