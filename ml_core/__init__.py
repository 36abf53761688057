"""Reading signals, the detection methods, the decision and SHAP. Imports no Django."""
