"""The wire protocol: frames, the reliable link and the messages that it carries."""
