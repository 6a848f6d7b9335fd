"""Agreement with NumPy, for samples in device memory."""

import agreement

agreement.main(agreement.DEVICE)
