from afplugins.deploy.acceleration import accelerate
