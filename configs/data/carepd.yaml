name: carepd
path: null # a folder of cohort pickles; null downloads them
cohorts: null
