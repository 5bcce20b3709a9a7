"""The cells of a text file or a workbook, before anything is known about the table or the matrix that they hold."""
