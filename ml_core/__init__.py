"""Reading signals, the detection methods, the decision and SHAP. Imports no Django."""

import os

# torch's threads otherwise spin for each other, and training all but stops when a core is busy.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
