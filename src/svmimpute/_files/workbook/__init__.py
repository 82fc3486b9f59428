"""Excel workbooks, through openpyxl. A sheet is read as the text that Excel would save of it."""
