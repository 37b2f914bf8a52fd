"""The files that are made from the record: tables, report, overlays, PDF and DICOM."""
