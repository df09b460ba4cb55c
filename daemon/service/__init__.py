"""The trio shell round the station: port, journal, configuration and signals."""
