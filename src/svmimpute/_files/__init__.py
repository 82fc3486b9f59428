"""Tables in files. Nothing here knows of the command or its flags.

`formats.open_file` gives a `TableFile`, whose rows come as Arrow tables with masks beside them,
whole or in batches. `saving` takes the filled tables: the file's own format writes them back into
what was read, and any other gets their values.

    text        CSV and its dialects
    parquet     one file or a folder; with `feather` it shares `arrow_files`
    workbook    Excel, which is read as text is
    labelled    SPSS, Stata and SAS
"""
