name: csv
path: null # with the columns cohort, subject, walk and label
