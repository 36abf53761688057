"""The pages under Setup on which admins connect a broker and OPC UA servers."""
