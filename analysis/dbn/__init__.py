"""The dynamic Bayesian network of "DBN Based Security Analysis for Physical Layer Key Extraction".

`learn` fits a `Network` to `Sequences`, and `infer` gives likelihoods and posteriors. `views` hides Alice
and Bob; an `Outlook` on a view forecasts Alice's levels, and `best_guess` finds her likeliest chunk.
"""

from .baselines import hmm_views
from .inference import Inference, infer
from .learning import Learner, Node, Structure, calibrated, choose_structure, deepened, first_network, learn
from .mixture import Mixture, choose_mixture, fit_mixture
from .network import ALICE, BOB, Chain, Network, sample
from .search import Chunk, Guess, annealed_guess, best_guess
from .sequences import LANES, MISSING, Sequences, cut
from .view import Model, Outlook, View, blind_outlooks, views

__all__ = [
    "ALICE",
    "BOB",
    "LANES",
    "MISSING",
    "Chain",
    "Chunk",
    "Guess",
    "Inference",
    "Learner",
    "Mixture",
    "Model",
    "Network",
    "Node",
    "Outlook",
    "Sequences",
    "Structure",
    "View",
    "annealed_guess",
    "best_guess",
    "blind_outlooks",
    "calibrated",
    "choose_mixture",
    "choose_structure",
    "cut",
    "deepened",
    "first_network",
    "fit_mixture",
    "hmm_views",
    "infer",
    "learn",
    "sample",
    "views",
]
