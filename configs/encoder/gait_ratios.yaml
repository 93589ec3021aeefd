head: logistic # as for every floor
