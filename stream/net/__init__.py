"""Messages on sockets: the wire format, connections and keys."""
