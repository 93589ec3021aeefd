# The built-in heads, and the module that registers each.
linear_focal: {module: linear, about: "one linear layer, focal loss; the MoCha 2026 winner's recipe"}
linear_ce: {module: linear, about: "one linear layer, cross-entropy, optional class weights"}
logistic: {module: logistic, about: "class-balanced logistic regression, solved to convergence"}
mlp: {module: mlp, about: "one hidden layer, cross-entropy"}
