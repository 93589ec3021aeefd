shrinkage: null # from 0 to 1; null is Ledoit and Wolf's estimate
