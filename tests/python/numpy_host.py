"""Agreement with NumPy, for samples in host memory."""

import agreement

agreement.main(agreement.HOST)
