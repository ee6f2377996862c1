custom_imports = dict(imports=['afplugins'])
runner_type = 'SafeRunner'
