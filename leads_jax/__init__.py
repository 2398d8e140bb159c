"""Fill gaps in genome annotation: metabolic pathways and Gene Ontology terms."""

__version__ = "0.1.0"
