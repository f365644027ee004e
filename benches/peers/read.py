"""Prints a table as JSON lines with Google's client. Usage: read.py ENDPOINT"""

import json
import sys

from google.auth.credentials import AnonymousCredentials
from google.cloud import bigquery

client = bigquery.Client("p", AnonymousCredentials(), client_options={"api_endpoint": sys.argv[1]})
encode = json.JSONEncoder(default=str).encode
for row in client.list_rows(client.get_table("p.d.t")):
    sys.stdout.write(encode(dict(row.items())) + "\n")
