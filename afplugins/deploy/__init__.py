from afplugins.deploy.acceleration import accelerate
from afplugins.deploy.inferencer import Inferencer
