from afplugins.models.necks.pick_level import PickLevel
