"""The website: server-rendered pages and forms. docs/site.md says how to add one."""
