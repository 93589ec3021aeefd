name: manifest
path: null # walks.csv
