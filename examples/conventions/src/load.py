import sys

catalog, table = sys.argv[1:]
print(f"Loading {catalog}.billing.{table}")
