"""Data sets as lists of cases: finding, downloading, checking, splitting and caching them."""
