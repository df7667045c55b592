from orangecontrib.intervalrough import IntervalPCA
from orangecontrib.intervalrough.widgets.owintervalpca import OWIntervalPCA

from ..helpers.tables import load_cancer_table


def test_pca_widget_sends_components_and_preprocessor(create_driver):
    driver, data = create_driver(OWIntervalPCA, n_components=3), load_cancer_table()
    expected = IntervalPCA(3)(data)(data).X
    assert (expected == driver.get_output("preprocessor")(data).X).all()
    assert (expected == driver.send_signal(data).get_output("data").X).all()
    assert driver.get_output("components").X.shape == (3, 10)
    assert "by 3 components: 89%" in driver.render_report()
