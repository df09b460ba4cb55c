"""What joins the modems: telephone lines, the calls on them and the bytes that they carry."""
