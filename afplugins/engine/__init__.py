from afplugins.engine import hub, safe_loading
from afplugins.engine.checkpoint_hook import SafeCheckpointHook
from afplugins.engine.curves_hook import CurvesHook
from afplugins.engine.divergence_hook import DivergenceHook
from afplugins.engine.loops import QuickResumeLoop
from afplugins.engine.optim_wrapper import MixedPrecisionOptimWrapper
from afplugins.engine.runner import SafeRunner
from afplugins.engine.stop_grad_hook import StopGradHook
from afplugins.engine.val_loss_hook import ValLossHook
