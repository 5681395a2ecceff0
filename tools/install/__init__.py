"""All that installs or downloads. Only tools/task.py imports it."""
