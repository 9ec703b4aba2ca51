from .algorithms.bayes_nets.learn import learn_structure as learn_structure
from .algorithms.bayes_nets.output import LearnedStructure as LearnedStructure
from .algorithms.ensembles.compression import Mimic as Mimic
from .algorithms.ensembles.compression import compress as compress
from .algorithms.ensembles.selection import Selection as Selection
from .algorithms.ensembles.selection import select_ensemble as select_ensemble
from .algorithms.ensembles.synthetic import munge as munge
from .api.comparing import compare_table as compare_table
from .api.model import TableModel as TableModel
from .api.model import load_model as load_model
from .api.result import TableResult as TableResult
from .errors import InputError as InputError
from .estimators.classifier import MultiTaskClassifier as MultiTaskClassifier
from .estimators.ensembles import EnsembleSelectionClassifier as EnsembleSelectionClassifier
from .estimators.ensembles import EnsembleSelectionRegressor as EnsembleSelectionRegressor
from .estimators.neighbours import MultiTaskKNNClassifier as MultiTaskKNNClassifier
from .estimators.neighbours import MultiTaskKNNRegressor as MultiTaskKNNRegressor
from .estimators.regressor import MultiTaskRegressor as MultiTaskRegressor
from .methods.base import Method as Method
from .training.network import Network as Network

__version__: str
