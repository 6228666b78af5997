from awmd.formats.amounts import saved


def test_a_loss_is_not_given_as_a_negative_saving():
    assert saved(1200, -36.2) == "1,200 tokens and no time (36 seconds more)"
    assert saved(-1, -0.2) == "no tokens (1 token more) and 0 seconds"
