"""The asv suite. It makes its own data and needs only svmimpute's required dependencies."""
