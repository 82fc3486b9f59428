"""Delimited text. It is read in four steps, a block at a time, and written back by splicing the
fills into the bytes that were read, so that everything else in the file stays as it was:

    charset     the text
    records     where each field lies
    layout      which lines are the header and the rows
    inference   each column's holes, type and style
"""
