# The built-in decision stages, and the module that registers each.
{}
