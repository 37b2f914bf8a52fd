defaults:
  - folder
