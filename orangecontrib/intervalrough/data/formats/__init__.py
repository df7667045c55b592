"""Readers and writers of file formats: delimited text, Excel, ARFF, RSDA and SODAS."""
