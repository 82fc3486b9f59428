"""Tables in files: delimited text and Parquet.

Delimited text is read in five steps, and written back by splicing the fills into the bytes that
were read, so that everything else in the file stays as it was:

    streams     the bytes, unpacked
    charset     the text
    grid        where each field lies
    layout      which lines are the header and the rows
    inference   each column's holes, type and style

`delimited` takes a file through those steps, and `splicing` writes it.
"""
