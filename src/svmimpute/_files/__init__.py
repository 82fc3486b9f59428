"""Tables in files: delimited text and Parquet.

Delimited text is read in four steps, and written back by splicing the fills into the bytes that
were read, so that everything else in the file stays as it was:

    streams   the bytes, unpacked            layout    the separator, the header and the rows
    grid      where each field lies          columns   each column's type, values and style
"""
